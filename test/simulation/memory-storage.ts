// The storage ports in memory. They pass the port contract suite, so the simulation assumes no more than that.
import { Readable } from "node:stream";
import { STORED_FORMAT } from "../../lib/service/ports.ts";

const idOf = ({ partition, sort }) => `${partition}\n${sort}`;
const shown = ({ key, revision, json }) => ({ key, format: STORED_FORMAT, revision, data: JSON.parse(json) });

/** `onWrite` sees each document as it is stored. `indexLag` says how many writes an index read is behind. */
export function memoryStorage({ onWrite = (_key, _data) => {}, indexLag = () => 0 } = {}) {
  const rows = new Map();
  const contents = new Map();
  const overwritten = [];
  let revisions = 0;

  function write(key, data, indexes = {}) {
    overwritten.push([idOf(key), rows.get(idOf(key))]);
    if (data === undefined) rows.delete(idOf(key));
    else rows.set(idOf(key), { key, revision: `r${++revisions}`, json: JSON.stringify(data), indexes });
    return `r${revisions}`;
  }

  function ranged(entries, { after = "", before = "\uffff", descending, limit }) {
    const inside = entries.filter(([position]) => position > after && position < before);
    inside.sort(([a], [b]) => (a < b === !descending ? -1 : 1));
    return inside.slice(0, limit).map(([, row]) => shown(row));
  }

  const read = (key) => (rows.has(idOf(key)) ? shown(rows.get(idOf(key))) : undefined);
  const members = (key) => read(key)?.data ?? [];

  const records = {
    get: async (key) => read(key),
    async put(key, data, expected, { indexes } = {}) {
      if ((rows.get(idOf(key))?.revision ?? null) !== expected) return undefined;
      const revision = write(key, data, indexes);
      onWrite(key, read(key).data);
      return revision;
    },
    async remove(key, expected) {
      if (expected !== undefined && rows.get(idOf(key))?.revision !== expected) return false;
      write(key, undefined);
      return true;
    },
    async list(partition, range) {
      const inPartition = [...rows.values()].filter(({ key }) => key.partition === partition);
      return ranged(
        inPartition.map((row) => [row.key.sort, row]),
        range,
      );
    },
    async listIndex(index, group, range) {
      const earlier = new Map([...rows, ...overwritten.slice(Math.max(0, overwritten.length - indexLag())).reverse()]);
      const inGroup = [...earlier.values()].filter((row) => row?.indexes[index]?.group === group);
      return ranged(
        inGroup.map((row) => [row.indexes[index].position, row]),
        range,
      );
    },
    async add(key, amounts, { ceiling = Infinity }) {
      const totals = read(key)?.data ?? {};
      for (const [name, amount] of Object.entries(amounts)) totals[name] = (totals[name] ?? 0) + amount;
      if (Object.keys(amounts).some((name) => totals[name] > ceiling)) return undefined;
      write(key, totals);
      return totals;
    },
    async join(key, member, { capacity }) {
      if (!members(key).includes(member) && members(key).length < capacity) write(key, [...members(key), member]);
      return members(key).includes(member);
    },
    async leave(key, member) {
      if (members(key).includes(member))
        write(
          key,
          members(key).filter((each) => each !== member),
        );
    },
    members: async (key) => members(key),
  };

  const files = {
    put: async (name, bytes) => void contents.set(name, bytes),
    open: async (name) =>
      contents.get(name) && { bytes: contents.get(name).length, stream: Readable.from([contents.get(name)]) },
    remove: async (name) => void contents.delete(name),
    list: async (folder, before) =>
      [...contents.keys()].filter((name) => name.startsWith(`${folder}/`) && name < `${folder}/${before}`),
    signUpload: async (name) => ({ url: "/", fields: { name } }),
    probe: async () => {},
  };

  /** All documents whose partition starts so. */
  const documents = (prefix) =>
    [...rows.values()].filter(({ key }) => key.partition.startsWith(prefix)).map((row) => shown(row).data);

  return { records, files, contents, documents };
}
