source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: unconverted
