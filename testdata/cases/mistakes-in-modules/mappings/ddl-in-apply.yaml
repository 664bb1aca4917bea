source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: ddl-in-apply
