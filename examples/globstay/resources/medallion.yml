resources:
  pipelines:
    medallion:
      name: GlobStay medallion
      serverless: true
      catalog: ${var.catalog}
      schema: medallion
      configuration:
        landing: /Volumes/${var.catalog}/bronze/landing
      libraries:
        - glob: {include: ../pipeline/**}
