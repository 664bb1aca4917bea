source: erp.CUSTOMERS
target: dw.CHECKED
ikm: sync
columns: {BOSS: ID - 1}
checks: {named: length(NAME) > 1}
options: {STATIC_CONTROL: true}
