/** What turning the marketplace off does to the deals that are not over. */
export const DEALS_WHILE_OFF =
  'While it is off, nothing is delivered, collected or paid, and deadlines keep running. Deals are kept, and show again once it is on.'
