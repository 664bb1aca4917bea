source: erp.CUSTOMERS
target: dw.CUSTOMERS
options: {FLOW_CONTRL: true}
