// Runs in the page of `cnaqanet ui` before MLflow's own code. `page` is the address to open on.
function cnaqanet(page) {
  // The UI's links drop `workflowType`, and it then falls back on the stored choice. On a first
  // visit it would also open a chat panel, which pushes the scores out of view.
  localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
  localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";

  // The UI keeps its place after a `#`, which no server sees, so only the page can redirect.
  if (!location.hash) history.replaceState(null, "", page);

  // The UI applies a saved view only while the address has no filter or order, and then writes the
  // view's own there. So after a reload or Back, the address gives up those that it had, and they
  // take the place of the view's as the UI writes them.
  const VIEW = "viewStateShareKey";
  const FACETS = /^(searchFilter|orderBy(Key|Asc)|startTime|(lifecycle|modelVersion|datasets)Filter)$/;
  let held = null;
  const holdBack = () => {
    const [, path, query] = location.hash.match(/([^?]*)\??(.*)/);
    const given = new URLSearchParams(query);
    held = path.endsWith("/runs") && given.has(VIEW) ? given : null;
    const rest = new URLSearchParams([...given].filter(([key]) => !FACETS.test(key)));
    if (held) history.replaceState(history.state, "", `${path}?${rest}`);
  };
  const set = URLSearchParams.prototype.set;
  URLSearchParams.prototype.set = function (key, value) {
    if (held && FACETS.test(key) && this.get(VIEW) === held.get(VIEW)) {
      value = held.get(key) ?? value;
      queueMicrotask(() => (held = null)); // the UI writes them all at once
    }
    set.call(this, key, value);
  };
  holdBack();
  addEventListener("popstate", holdBack);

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
