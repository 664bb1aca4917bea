source: erp.CUSTOMER
target: dw.CUSTOMERS
