source: erp.CUSTOMERS
target: dw.CUSTOMERS
columns: {NAME: {expr: substr(NAME, 1)}}
