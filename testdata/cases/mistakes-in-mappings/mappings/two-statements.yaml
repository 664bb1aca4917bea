source: erp.CUSTOMERS
target: dw.CUSTOMERS
filter: ID > 1; drop table T
