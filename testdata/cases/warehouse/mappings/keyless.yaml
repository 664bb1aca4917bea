source: erp.CHANGES
target: dw.COPY
keyless: true
