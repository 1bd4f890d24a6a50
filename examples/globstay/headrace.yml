groups:
  analysts: [analyst]
