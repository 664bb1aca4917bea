source: erp.CUSTOMERS
target: dw.CUSTOMERS
filter: ID > #LOWEST
