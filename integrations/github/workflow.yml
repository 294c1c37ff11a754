name: Duplicates
on:
  issues: { types: [opened] }
  schedule: [{ cron: "17 3 * * *" }]
permissions: { issues: write }
jobs:
  askonce:
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/askonce/integrations/github@main
