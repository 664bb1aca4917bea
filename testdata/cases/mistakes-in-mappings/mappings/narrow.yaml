source: erp.CUSTOMERS
target: dw.NARROW
