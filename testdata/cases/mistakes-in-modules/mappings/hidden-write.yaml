source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: hidden-write
