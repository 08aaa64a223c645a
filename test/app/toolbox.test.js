import test from 'brittle'
import { paymentTools } from '../../app/tools/payments.ts'
import { createToolbox } from '../../app/tools/toolbox.ts'

test('an agent without the x402 tools cannot reach the web through a simulation', async (t) => {
  const asked = []
  const toolbox = createToolbox(paymentTools({}, {}, async (url) => asked.push(url)))
  function simulate(groups) {
    const offered = toolbox.only(groups)
    return offered.run(offered.find('simulate_proposal'), { type: 'x402', url: groups.join() }, {})
  }
  await t.exception(simulate(['pay']), /needs x402_fetch/)
  await simulate(['pay', 'x402'])
  t.alike(asked, ['pay,x402'])
})
