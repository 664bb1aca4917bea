source: erp.CUSTOMERS
target: dw.OWN
