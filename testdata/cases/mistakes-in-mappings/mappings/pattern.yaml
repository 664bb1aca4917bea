source: erp.*
target: dw.CUSTOMERS
