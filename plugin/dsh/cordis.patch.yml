- insert:
    - id: camel
      name: dsh-camel-coord
