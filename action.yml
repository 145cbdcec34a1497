name: triage
description: Answer crash reports from the ML training stack with fixes that have been run.
branding:
  icon: activity
  color: green

inputs:
  token:
    description: Reads the issue and writes the comment. It needs `issues` write and `contents` read.
    default: ${{ github.token }}
  login:
    description: The account that the token comments as.
    default: github-actions[bot]
  post:
    description: "`verified` posts only fixes that passed their run. `matched` also posts fixes marked as not run."
    default: verified
  dry-run:
    description: Write the step summary and nothing else.
    default: "false"
  ask-missing:
    description: When no known bug matches, ask the reporter for missing details.
    default: "false"
  labels:
    description: Labels to add to an issue that gets an answer, separated by commas.
  skip-labels:
    description: Labels that keep the bot out of an issue, separated by commas.
    default: no-triage
  kb:
    description: Folders of your own entries, separated by commas. Check the repository out first.
  muted:
    description: Ids of entries never to answer from, separated by commas.
  trackers:
    description: Repositories whose issues are searched for the same crash. The `warm` stage indexes them.
    default: ${{ github.repository }}
  search-upstream:
    description: Search the raising package's own tracker for words of the error. By default, on a public repository.
  llm:
    description: A language model to assist, as a server's address or `hf:MODEL`.
  llm-model:
    description: The model's name on that server.
  guess:
    description: When no known cause matches, post the model's explanation if it passes the checks, labelled as the model's.
    default: "false"
  device:
    description: Where repros run their models, `auto`, `cpu` or `cuda`.
  runner:
    description: Where repros run, `local` or `ray://HOST`.
  packages:
    description: More packages to install, separated by spaces, such as your cluster's release of `ray[client]`.
  cache:
    description: Use the Actions cache. Turn it off on a runner that keeps its disk.
    default: "true"
  issue:
    description: An issue's number, for a workflow that no issue event started.
  stage:
    description: >-
      `answer` does everything. `plan` and `verify` do one part in a job of its own. `warm` fills the caches.
      `propose`, `investigate` and `report` are the three jobs of `/triage investigate`.
    default: answer
  plan:
    description: For the `verify` stage, the output of the `plan` stage.
  results:
    description: For the `answer` stage, the output of the `verify` stage. What it lacks is run here.
  investigation:
    description: For the `investigate` and `report` stages, the output of the stage before.

outputs:
  verdict:
    description: "`known`, `ambiguous`, `unknown` or `no-failure`. Empty when there was no issue to read."
    value: ${{ steps.post.outputs.verdict || steps.plan.outputs.verdict }}
  entry:
    description: The id of the entry that matched, or those of an ambiguous verdict, separated by commas.
    value: ${{ steps.post.outputs.entry || (inputs.stage == 'plan' && steps.plan.outputs.entry) || '' }}
  fingerprint:
    description: The crash's fingerprint.
    value: ${{ steps.post.outputs.fingerprint || steps.plan.outputs.fingerprint }}
  outcome:
    description: "`posted`, `updated`, `withdrawn`, `unchanged`, `silent` or `dry-run`."
    value: ${{ steps.post.outputs.outcome || steps.with-token.outputs.outcome }}
  comment-url:
    description: The address of the bot's comment.
    value: ${{ steps.post.outputs.comment-url || steps.with-token.outputs.comment-url }}
  plan:
    description: What has to be run. Empty when there is nothing.
    value: ${{ steps.plan.outputs.plan }}
  results:
    description: What the runs showed.
    value: ${{ steps.verify.outputs.results }}
  investigation:
    description: The model's repro and fix, and then what running them showed.
    value: ${{ steps.with-token.outputs.investigation || steps.investigate.outputs.investigation }}

runs:
  using: composite
  steps:
    - id: setup
      name: Choose folders
      shell: bash
      env:
        STAGE: ${{ inputs.stage }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/action/setup.sh"

    - name: Restore Python, the embedding model and the trackers' index
      if: inputs.cache == 'true'
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.setup.outputs.reading-paths }}
        key: ${{ steps.setup.outputs.key }}-reading-${{ github.run_id }}
        restore-keys: ${{ steps.setup.outputs.key }}-reading-

    - name: Install triage
      shell: bash
      env:
        TOOL: ${{ steps.setup.outputs.tool }}
        PACKAGES: ${{ inputs.packages }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"

    - id: plan
      name: Read the issue
      if: inputs.stage == 'answer' || inputs.stage == 'plan'
      shell: bash
      env:
        TOOL: ${{ steps.setup.outputs.tool }}
        GH_TOKEN: ${{ inputs.token }}
        INPUTS: ${{ toJSON(inputs) }}
        INPUT_RESULTS: ${{ inputs.results }}
      run: '"$TOOL/triage" action plan'

    - id: environments
      name: Restore the repros' environments
      if: inputs.cache == 'true' && (steps.plan.outputs.plan || inputs.plan || inputs.stage == 'warm' || inputs.stage == 'investigate')
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.setup.outputs.running-paths }}
        key: ${{ steps.setup.outputs.key }}-running-${{ steps.setup.outputs.week }}
        restore-keys: ${{ steps.setup.outputs.key }}-running-

    - name: Set up the sandbox
      if: runner.environment == 'github-hosted' && (steps.plan.outputs.plan || inputs.plan || inputs.stage == 'warm' || inputs.stage == 'investigate')
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/sandbox.sh"

    # This step gets no token, and of the issue only the plan.
    - id: verify
      name: Run the repro and its fixes
      if: inputs.stage == 'verify' || (inputs.stage == 'answer' && steps.plan.outputs.plan)
      shell: bash
      env:
        TOOL: ${{ steps.setup.outputs.tool }}
        INPUT_PLAN: ${{ steps.plan.outputs.plan || inputs.plan }}
        INPUT_KB: ${{ inputs.kb }}
        INPUT_DEVICE: ${{ inputs.device }}
        INPUT_RUNNER: ${{ inputs.runner }}
      run: '"$TOOL/triage" action verify'

    - id: post
      name: Answer
      if: ${{ !cancelled() && inputs.stage == 'answer' && steps.plan.outcome == 'success' }}
      shell: bash
      env:
        TOOL: ${{ steps.setup.outputs.tool }}
        GH_TOKEN: ${{ inputs.token }}
        INPUTS: ${{ toJSON(inputs) }}
        INPUT_RESULTS: ${{ inputs.results }}
        INPUT_NEW_RESULTS: ${{ steps.verify.outputs.results }}
      run: '"$TOOL/triage" action post'

    - id: with-token
      name: Ask the model for a repro, or report on it
      if: inputs.stage == 'propose' || inputs.stage == 'report'
      shell: bash
      env:
        TOOL: ${{ steps.setup.outputs.tool }}
        STAGE: ${{ inputs.stage }}
        GH_TOKEN: ${{ inputs.token }}
        INPUTS: ${{ toJSON(inputs) }}
        INPUT_INVESTIGATION: ${{ inputs.investigation }}
      run: '"$TOOL/triage" action "$STAGE"'

    - id: investigate
      name: Run the model's repro and its fix
      if: inputs.stage == 'investigate'
      shell: bash
      env:
        TOOL: ${{ steps.setup.outputs.tool }}
        HAS_TOKEN: ${{ inputs.token != '' }}
        INPUT_INVESTIGATION: ${{ inputs.investigation }}
      run: '"$TOOL/triage" action investigate'

    - id: warm
      name: Build the common environments
      if: inputs.stage == 'warm'
      shell: bash
      env:
        TOOL: ${{ steps.setup.outputs.tool }}
        DEVICE: ${{ inputs.device }}
        REPRO_RUNNER: ${{ inputs.runner }}
      run: '"$TOOL/triage" cache warm --yes ${DEVICE:+--device "$DEVICE"} ${REPRO_RUNNER:+--runner "$REPRO_RUNNER"}'

    - name: Save the repros' environments
      if: inputs.stage == 'warm' && inputs.cache == 'true' && steps.environments.outputs.cache-hit != 'true'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.setup.outputs.running-paths }}
        key: ${{ steps.setup.outputs.key }}-running-${{ steps.setup.outputs.week }}

    - name: Index the trackers
      if: ${{ !cancelled() && inputs.stage == 'warm' && steps.warm.outcome != 'skipped' }}
      shell: bash
      env:
        TOOL: ${{ steps.setup.outputs.tool }}
        GH_TOKEN: ${{ inputs.token }}
        TRACKERS: ${{ inputs.trackers }}
      run: |
        for repository in ${TRACKERS//,/ }; do
          "$TOOL/triage" index tracker "$repository"
        done

    # Also after a rate limit, so that the next run carries on from there.
    - name: Save Python, the embedding model and the trackers' index
      if: ${{ !cancelled() && inputs.stage == 'warm' && inputs.cache == 'true' && steps.warm.outcome != 'skipped' }}
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.setup.outputs.reading-paths }}
        key: ${{ steps.setup.outputs.key }}-reading-${{ github.run_id }}
