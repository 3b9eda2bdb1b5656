apiVersion: berth/v1
kind: Check
metadata: {name: shop}
spec:
  clusters:
  - each: clusters/{name}
    with: ["exports/{name}.yaml"]
    deploy:
    - path: clusters/{name}
