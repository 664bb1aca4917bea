source: erp.CUSTOMERS
target: dw.CUSTOMERS
fliter: ID > 1
