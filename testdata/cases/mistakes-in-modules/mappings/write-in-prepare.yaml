source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: write-in-prepare
