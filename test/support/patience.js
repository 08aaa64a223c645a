// Loaded before each test file on Node, and by fuzz tests on Bare. A busy machine must not fail them.
import test from 'brittle'

test.configure({ timeout: 180_000 })
