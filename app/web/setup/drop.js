// A place to drop a file on, which also opens the file chooser.

import { h } from "../lib/dom.js";
import { icon } from "../parts/icons.js";

export function dropTarget(
  onfile,
  title = "Drop an export here, or choose a file",
  hint = "CSV or Excel, with a column of times and one or more of flows",
) {
  const input = h("input", {
    type: "file",
    onchange() {
      const [file] = input.files;
      input.value = "";
      if (file) onfile(file);
    },
  });
  const node = h(
    "label.drop",
    {
      ondragover: () => node.classList.add("over"),
      ondragleave: () => node.classList.remove("over"),
      ondrop({ dataTransfer }) {
        node.classList.remove("over");
        if (dataTransfer.files.length) onfile(dataTransfer.files[0]);
      },
    },
    icon("upload"),
    h("strong", title),
    h("span.quiet", hint),
    input,
  );
  return node;
}
