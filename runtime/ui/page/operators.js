// The list of operators, and the tasks and records of the selected operator.
import { fetchJson, hasEnded } from "./api.js";
import { byId, fillTable, setText } from "./dom.js";
import { bytes, timeOfDay, count, duration, percent, rate } from "./format.js";

/** @type {(title: string, field: string) => import("./dom.js").Column} */
const shareColumn = (title, field) => ({ title, look: "share", text: (row) => percent(row[field]), share: (row) => row[field] });

/** @type {(status: Object, rows: Object[], roleOf: (row: Object) => string) => import("./dom.js").Column[]} */
function numberColumns(status, rows, roleOf) {
  const ifAny = (has, column) => (rows.some(has) ? [column] : []);
  const flow = (total, perSecond) => (hasEnded(status) ? count(total) : rate(perSecond));
  const dropped = (title, field) => ifAny((row) => row[field], { title, text: (row) => count(row[field]) });
  return [
    { title: "In", text: (row) => (roleOf(row) === "source" ? count(null) : flow(row.recordsIn, row.inPerSecond)) },
    { title: "Out", text: (row) => (roleOf(row) === "sink" ? count(null) : flow(row.recordsOut, row.outPerSecond)) },
    shareColumn("Busy", "busy"),
    { title: "Blocked", text: (row) => percent(row.blocked) },
    { title: "Idle", text: (row) => percent(row.idle) },
    { title: "Queued", text: (row) => count(row.recordsQueued) },
    ...dropped("Late", "recordsLate"),
    ...dropped("Bad", "recordsBad"),
    ...dropped("Far ahead", "recordsFarAhead"),
    ...ifAny((row) => row.stateKeys, { title: "Keys", text: (row) => count(row.stateKeys) }),
    ...ifAny((row) => row.stateKeys, { title: "In memory", text: (row) => bytes(row.stateMemoryBytes) }),
    ...ifAny((row) => row.stateDiskBytes, { title: "On disk", text: (row) => bytes(row.stateDiskBytes) }),
    ...ifAny(() => status.checkpoints, { title: "State", text: (row) => bytes(row.stateBytes) }),
    ...ifAny((row) => row.watermark, { title: "Lag", text: (row) => duration(row.watermarkLagSeconds) }),
  ];
}

/** @type {(holder: ?Object) => string} */
export const describeHolder = (holder) =>
  holder ? `${holder.splitName == null ? "" : `${holder.splitName}, in `}${holder.operator}, task ${holder.task}` : "";

/** @type {(status: Object, select: (operator: string) => void) => void} */
export function showOperators(status, select) {
  // The rank is coarse, so that the rows do not change places all the time.
  const rank = (each) => (each.name === status.bottleneck?.operator ? 9 : Math.floor(each.busy * 5));
  const operators = status.operators.toSorted((one, other) => rank(other) - rank(one));
  const columns = [
    { title: "Operator", look: "name", text: (row) => row.name },
    { title: "Tasks", text: (row) => row.parallelism },
    ...numberColumns(status, operators, (row) => row.role),
  ];
  fillTable(byId("operators"), columns, operators).forEach((line, index) => {
    const { name } = operators[index];
    line.classList.toggle("bottleneck", name === status.bottleneck?.operator);
    line.tabIndex = 0;
    line.onclick = () => select(name);
    line.onkeydown = (event) => event.key === "Enter" && select(name);
  });
}

/** @type {(status: Object, operator: Object) => void} */
export function showTasks(status, operator) {
  setText(byId("operator-name"), operator.name);
  setText(byId("operator-kind"), `${operator.kind}[${operator.type}], stage ${operator.stage}`);
  const { tasks } = operator;
  const columns = [
    { title: "Task", look: "words", text: (row) => row.task + (row.worker > 0 ? ` on worker ${row.worker}` : "") },
    ...numberColumns(status, tasks, () => operator.role),
    ...(tasks.some((task) => task.heldBy) ? [{ title: "Held back by", look: "name", text: (row) => describeHolder(row.heldBy) }] : []),
  ];
  const slowest = status.bottleneck?.operator === operator.name ? status.bottleneck.task : -1;
  fillTable(byId("tasks"), columns, tasks).forEach((line, task) => line.classList.toggle("bottleneck", task === slowest));
}

/** @type {(samples: Object[], note: string) => void} */
export function showSamples(samples, note) {
  setText(byId("samples-note"), note);
  const columns = [
    { title: "Seen", look: "words", text: (row) => timeOfDay(row.seen) },
    { title: "Task", text: (row) => row.task },
    { title: "Record", look: "code", text: (row) => row.record },
  ];
  fillTable(byId("samples"), columns, samples.toReversed());
}

/**
 * Asking is also what makes the job take more. Throws if the job does not answer.
 * @type {(operator: Object) => Promise<[Object[], string]>}
 */
export async function fetchSamples(operator) {
  try {
    const samples = await fetchJson("samples", { operator: operator.name });
    const what = operator.role === "sink" ? "a sample of what it takes" : "a sample of what it gives";
    return [samples, samples.length > 0 ? what : "waiting for one to pass"];
  } catch (error) {
    if (!error.status) throw error;
    return [[], error.message];
  }
}
