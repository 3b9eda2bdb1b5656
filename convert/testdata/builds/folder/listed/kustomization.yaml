resources: [web.yaml]
namePrefix: listed-
