apiVersion: v1
kind: Pod
metadata: {name: report}
spec:
  nodeSelector: {role: batch}
  containers:
  - {name: report, image: nginx}
---
apiVersion: v1
kind: Pod
metadata: {name: mailer}
spec:
  containers:
  - {name: mailer, image: nginx}
