source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: sync
filter: ID > 1
