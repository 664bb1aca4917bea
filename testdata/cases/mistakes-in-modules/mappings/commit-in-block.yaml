source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: commit-in-block
