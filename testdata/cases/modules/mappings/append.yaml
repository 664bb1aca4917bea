source: erp.CUSTOMERS
target: dw.RELOADED
ikm: append
options: {DELETE_ALL: true}
