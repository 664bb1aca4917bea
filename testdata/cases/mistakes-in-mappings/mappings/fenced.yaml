```yaml
source: erp.CUSTOMERS
target: dw.CUSTOMERS
```
