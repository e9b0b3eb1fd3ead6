// Runs in the page of `cnaqanet ui` before MLflow's own code. `page` is the address to open on.
function cnaqanet(page) {
  // The UI's links drop `workflowType`, and it then falls back on the stored choice. On a first
  // visit it would also open a chat panel, which pushes the scores out of view.
  localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
  localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";

  // The UI keeps its place after a `#`, which no server sees, so only the page can redirect.
  const replaceState = history.replaceState.bind(history);
  if (!location.hash) replaceState(null, "", page);

  // The UI applies a saved view only while the address has no filter or order, and then writes the
  // view's own there. So after a reload or Back, the address goes without them until that moment.
  let whole = null;
  const viewIn = address => String(address).match(/#[^?]*\?|viewStateShareKey=[^&]*/g)?.join("");
  const isApplied = address => /viewStateShareKey=/.test(address) && /orderByKey=/.test(address);
  const showView = () => {
    whole = isApplied(location.hash) ? location.hash : null;
    if (whole) replaceState(history.state, "", viewIn(whole));
  };
  history.replaceState = (state, title, address) => {
    if (whole && isApplied(address)) {
      if (viewIn(address) === viewIn(whole)) address = whole;
      whole = null;
    }
    replaceState(state, title, address);
  };
  showView();
  addEventListener("popstate", showView);

  // The UI's own links lead to a list with no view, whose columns the browser remembers.
  // At first they are those of the view `cnaqanet`, which has all runs.
  const remember = ({experiment_id: id, tags = []}) => {
    const view = tags.find(tag => tag.key === "mlflow.sharedViewState.cnaqanet");
    const state = view && JSON.parse(view.value).state;
    const key = `MLflowLocalStorage-1.1-ExperimentPage-["${id}"]-ReactComponentState`;
    if (state?.startsWith("{")) localStorage[key] ??= state; // the UI may compress what it saves
  };
  fetch("ajax-api/2.0/mlflow/experiments/search?max_results=1000")
    .then(response => response.json())
    .then(({experiments = []}) => experiments.forEach(remember));
}
