source: erp.CUSTOMERS
target: dw.CUSTOMERS
depends_on: [cycle-a, nowhere]
