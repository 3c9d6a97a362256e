"""An invented company's Jira, wiki, dashboards and builds, served without a network."""
