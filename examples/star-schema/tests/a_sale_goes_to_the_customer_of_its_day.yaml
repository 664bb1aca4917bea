description: A sale that is reported late goes to the version of its day, and one with no customer to the unknown member.
run: '*'
given:
  shop.CUSTOMERS: [{CUSTOMER_ID: 1, NAME: Ann, CITY: Oslo, CHANGED_AT: 2027-02-01 00:00:00}]
then:
  - given:
      shop.CUSTOMERS: [{CUSTOMER_ID: 1, NAME: Ann, CITY: Bergen, CHANGED_AT: 2027-03-01 00:00:00}]
      shop.RECEIPTS:
        - {ID: 1, CUSTOMER_ID: 1, PAID_ON: 2027-01-15, TOTAL: 2.50}
        - {ID: 2, CUSTOMER_ID: 1, PAID_ON: 2027-03-15, TOTAL: 4}
        - {ID: 3, CUSTOMER_ID: 9, PAID_ON: 2027-03-15, TOTAL: 8}
    expect:
      dw.SALES_BY_CITY:
        - {CALENDAR_MONTH: 2027-01, CITY: Oslo, AMOUNT: 2.50}
        - {CALENDAR_MONTH: 2027-03, CITY: Bergen, AMOUNT: 4}
        - {CALENDAR_MONTH: 2027-03, CITY: Unknown, AMOUNT: 8}
