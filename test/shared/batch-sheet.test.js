import test from 'brittle'
import { readBatchSheet } from '../../shared/money/batch-sheet.ts'

const read = (text) => readBatchSheet(text, { symbol: 'USDT', chain: 'plasma' }).payments
const amountIn = (cell) => read(`to,amount\nLandlord,"${cell}"\n`)[0].amount

test('a file as people save it gives the same payments as a clean one', (t) => {
  const clean = read('to,amount,reference\nLandlord,1500.5,May\nPlumber,2,\n')
  for (const text of [
    '\ufeffTo,Amount,Reference\r\nLandlord,1500.5,May\r\nPlumber,2\r\n',
    'Payroll for May;;\n\nRECIPIENT;AMOUNT;INVOICE\n Landlord ;1.500,50;May\n;;\nPlumber;2,00;\n',
    'amount\tto\treference\n1,500.50\tLandlord\tMay\n2\tPlumber\t',
  ])
    t.alike(read(text), clean)
})

test('an amount that could be misread is refused with its row', (t) => {
  for (const cell of ['1,500', '1.23E+5', '-5', '(5)', '0', '5%', '', '1,50,000', '########'])
    t.exception(() => amountIn(cell), /Row 2/, cell)
  t.exception(() => read('to;amount\nLandlord;1.500\n'), /Row 2.*1500 or 1.5000/)
  t.exception(() => read('to,amount\nLandlord,1,500\n'), /Row 2/)
  t.alike(['1.500', '0,500', '1,500,000'].map(amountIn), ['1.5', '0.5', '1500000'])
})

test('a file without payments, or with too many, is refused', (t) => {
  t.exception(() => read('to,amount\n'), /no payments/)
  t.exception(() => read(`to,amount\n${'Landlord,1\n'.repeat(501)}`), /501 payments/)
  t.exception(() => readBatchSheet('to,amount\nLandlord,1\n'), /Row 2.*"symbol"/)
})
