export const STYLE = `
:root { color-scheme: light dark; --page: #f6f6f4; --card: #fff; --code: #f4f4f1; --line: #deded8; --ink: #1d1f22;
  --faint: #5d626a; --link: #0b5cad; --red: #b3261e; --amber: #875400; --green: #1a6f38; }
@media (prefers-color-scheme: dark) {
  :root { --page: #131518; --card: #1c1f23; --code: #15171a; --line: #32363d; --ink: #e4e6e9;
    --faint: #9aa1ab; --link: #7db7ff; --red: #ff8a80; --amber: #f0b95a; --green: #6fd08c; }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 16px/1.55 system-ui, -apple-system, "Segoe UI", Inter, Roboto, sans-serif; }
main { max-width: 52rem; margin: 0 auto; padding: 3rem 1rem 4rem; }
h1 { display: flex; flex-wrap: wrap; align-items: center; gap: .75rem; margin: 0 0 .25rem; font-size: 1.9rem; line-height: 1.2; }
h2 { margin: 2.25rem 0 .75rem; font-size: 1.2rem; }
h2 small { margin-left: .25rem; color: var(--faint); font-size: 1em; font-weight: 400; }
a { color: var(--link); }
article { margin: .75rem 0; padding: 1rem 1.25rem; background: var(--card); border: 1px solid var(--line); border-radius: 10px; }
article > h3 { display: flex; align-items: baseline; gap: .6rem; font-size: 1.02rem; }
.title { flex: 1; }
article > *, .prose > * { margin: .7rem 0; }
article > :first-child, .prose > :first-child { margin-top: 0; }
article > :last-child, .prose > :last-child { margin-bottom: 0; }
.prose :is(h3, h4, h5, h6) { margin-top: 1.25rem; font-size: 1rem; }
.prose h3 { font-size: 1.12rem; }
.prose > :is(h3, h4, h5, h6):first-child { margin-top: 0; }
.note, summary { color: var(--faint); font-size: .875rem; }
header .note { margin: 0; }
.warning { margin: 1rem 0 0; padding: .7rem 1rem; border-left: 4px solid var(--amber); border-radius: 6px; font-weight: 600;
  background: color-mix(in srgb, var(--amber) 13%, var(--card)); }
.badge { flex: none; padding: .1rem .55rem; border-radius: 1rem; font-size: .78rem; font-weight: 600; line-height: 1.5;
  color: var(--tone, var(--faint)); background: color-mix(in srgb, var(--tone, var(--faint)) 12%, transparent); }
.P0, .P1, .failed, .refused { --tone: var(--red); }
.P2, .partial, .waiting, .interrupted, .undecided, .unchecked, .simulated { --tone: var(--amber); }
.succeeded, .accepted, .upheld, .checked, .recorded { --tone: var(--green); }
.badge.P0 { color: var(--card); background: var(--red); }
code { font: .85rem/1.5 ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
.prose :not(pre) > code { padding: .1em .3em; border-radius: 4px; background: var(--code); }
pre { padding: .6rem .8rem; border-radius: 6px; background: var(--code); white-space: pre-wrap; }
figure { border: 1px solid var(--line); border-radius: 6px; overflow: hidden; }
figure pre { margin: 0; border-top: 1px solid var(--line); border-radius: 0; }
figcaption { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 0 1rem; padding: .3rem .8rem; }
figcaption span { color: var(--tone); font-size: .8rem; font-weight: 600; }
.prose blockquote { padding-left: 1rem; border-left: 3px solid var(--line); color: var(--faint); }
summary { cursor: pointer; }
details ul { margin: .5rem 0 0; padding-left: 1.1rem; font-size: .9rem; }
details b { margin-right: .3em; }
table { width: 100%; border-collapse: collapse; font-size: .92rem; }
th, td { padding: .4rem .5rem; text-align: left; }
tr + tr td, tbody:not(:only-child) td { border-top: 1px solid var(--line); }
th { color: var(--faint); font-size: .8rem; }
.right, .cost :is(th, td):not(:first-child) { text-align: right; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
.center { text-align: center; }
@media (max-width: 30rem) { main { padding-top: 1.5rem; } article { padding: .8rem; } article > h3 { flex-wrap: wrap; } .title { min-width: 60%; } }
@media print { article { break-inside: avoid; } body { background: none; } }
`;
