apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations:
    scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key":"team","operator":"Equal","value":"web"}]'
