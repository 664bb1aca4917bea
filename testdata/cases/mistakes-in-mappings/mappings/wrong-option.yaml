source: erp.CUSTOMERS
target: dw.CUSTOMERS
options:
  INSERT: maybe
  DETECTION_STRATEGY: MINOS
