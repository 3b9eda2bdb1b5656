resources: [web.yaml, db.yaml]
configMapGenerator:
- {name: settings, literals: [POOL=general, DEBUG=no]}
