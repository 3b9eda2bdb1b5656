apps:
- name: shop
  values:
    tier: new
    tolerations:
    - key: dedicated
      operator: Equal
      value: new
      effect: NoSchedule
- name: blog
  values:
    tier: other
