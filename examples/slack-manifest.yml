# Paste this at https://api.slack.com/apps under "Create New App", "From a manifest".
# For `triage slack --http`, set socket_mode_enabled to false and fill in the two addresses.
display_information:
  name: triage
  description: Answers crash reports with fixes that it has run.
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: true
  bot_user:
    display_name: triage
  slash_commands:
    - command: /triage
      description: Find the known bug behind a crash
      usage_hint: "[traceback or issue URL]"
      should_escape: false
      # url: https://triage.example.com/slack/events
  shortcuts:
    - type: message
      name: Triage this
      callback_id: triage_message
      description: Find the known bug behind the crash in this message
oauth_config:
  scopes:
    bot:
      - commands
      - files:read # Uploaded logs.
      - chat:write # A direct message, when the answer can't go to the channel.
settings:
  interactivity:
    is_enabled: true
    # request_url: https://triage.example.com/slack/events
  socket_mode_enabled: true
