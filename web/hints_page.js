// The viewer of hints.html, which has the frames of views that could not be matched, and no results.
import { html, part } from "./dom.js";
import { showFrames } from "./frames.js";

const section = html("section", { id: "frames" });

document.body.append(
  html("header", {}, html("h1", {}, "These views could not be matched")),
  html(
    "p",
    {},
    "Check that two of them show the same artery, well filled. Then mark its ostium and the ends of its large branches in both.",
  ),
  section,
);
showFrames(section, JSON.parse(part("json-frames").textContent ?? ""));
