source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: statistics-in-apply
