source: erp.CUSTOMERS
target: dw.CUSTOMERS
key: [ID]
key: [NAME]
