source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: unknown-tag
