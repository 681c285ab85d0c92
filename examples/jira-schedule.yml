# Serves a Jira project from a GitHub Actions schedule; cron or any other scheduler can run the last line as well.
# Its log names the site and its tickets, so save it under .github/workflows/ of a private repository, and set:
#   secret JIRA_TOKEN            EMAIL:API_TOKEN on Jira Cloud, a personal access token on Data Center
#   variable JIRA_PROJECT_URL    such as https://SITE.atlassian.net/browse/KEY
#   variable NCUINSIGHT_SOURCE   where pip finds ncuinsight, such as git+https://HOST/OWNER/ncuinsight.git
name: ncuinsight for Jira

on:
  schedule:
    - cron: "*/15 * * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: ncuinsight-jira

jobs:
  answer:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - env:
          NCUINSIGHT_SOURCE: ${{ vars.NCUINSIGHT_SOURCE }}
        run: pip install --quiet "$NCUINSIGHT_SOURCE"
      - env:
          NCUINSIGHT_TOKEN: ${{ secrets.JIRA_TOKEN }}
          JIRA_PROJECT_URL: ${{ vars.JIRA_PROJECT_URL }}
        run: ncuinsight ticket "$JIRA_PROJECT_URL" --tracker jira --label ncu --post
