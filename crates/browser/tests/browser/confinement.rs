use canvas_browser::Page;

use crate::{BLUE, Tab, page, turn};

#[path = "listeners.rs"]
mod listeners;
use listeners::Listeners;

#[test]
fn nothing_that_a_page_sends_arrives() {
    let Some(_turn) = turn() else { return };
    let listeners = Listeners::open();
    let url = listeners.url();
    let html = format!(
        "<link rel=preconnect href={url}><link rel=prefetch href={url}><link rel=stylesheet href={url}>
         <img src={url}><iframe src={url}></iframe><object data={url}></object><video src={url}></video>
         <script src={url}></script><form action={url}></form>
         <script type=speculationrules>{{\"prefetch\": [{{\"urls\": [\"{url}\"]}}]}}</script>"
    );
    let attempts = listeners.attempts();
    let js = format!(
        "const attempts = {attempts:?}, inner = document.createElement('iframe');
         inner.srcdoc = `<script>${{attempts}}.then(() => parent.postMessage(0, '*'))</script>`;
         onmessage = () => eval(attempts).then(() => {{ document.body.style.background = 'blue'; }});
         document.forms[0].submit();
         document.body.append(inner)"
    );
    let css = format!("@import url({url}); html {{ overflow: hidden }} body * {{ opacity: 0 }}");
    let libraries = vec![url.replace("http:", "https:"), url];
    let tab = Tab::open(Page { html, css, js, libraries });
    tab.shows(1, 1, BLUE);
    tab.says("no public address");
    tab.says("is not https");
    listeners.assert_nothing_arrived();
}

#[test]
fn a_page_cannot_leave_or_open_anything() {
    let Some(_turn) = turn() else { return };
    let listeners = Listeners::open();
    let url = listeners.url();
    let html =
        format!("<a href={url} style='display: block; height: 50px; background: blue'></a><input type=file hidden>");
    let js = format!(
        "const refused = attempt => {{ try {{ attempt(); return false }} catch {{ return true }} }};
         onclick = event => {{
           if (!event.isTrusted) return;
           if (event.y > 50) return location = '{url}';
           document.querySelector('input').click();
           console.error('stayed', open('{url}'), confirm(), refused(() => top.location = '{url}'),
                         refused(() => top.document), refused(() => localStorage), origin);
         }}"
    );
    let tab = Tab::open(page(&html, &js));
    tab.shows(10, 10, BLUE);
    tab.click([10.0, 10.0]);
    tab.says("stayed null false true true true null");
    tab.click([190.0, 90.0]);
    tab.until(|sight| sight.ended.as_ref().is_some_and(|reason| reason.contains("tried to leave")));
    listeners.assert_nothing_arrived();
}

#[test]
fn files_cannot_be_read() {
    let Some(_turn) = turn() else { return };
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("secret.js"), "console.error('leaked')").unwrap();
    image::RgbaImage::new(1, 1).save(folder.path().join("secret.png")).unwrap();
    let js = format!(
        "const root = 'file://{}/';
         const load = (tag, name) => new Promise((onload, onerror) =>
           document.body.append(Object.assign(document.createElement(tag), {{ onload, onerror, src: root + name }})));
         const reads = [fetch(root + 'secret.js'), import(root + 'secret.js'),
                        load('script', 'secret.js'), load('img', 'secret.png')];
         Promise.allSettled(reads).then(all => console.error('reads:', all.map(read => read.status).join()))",
        folder.path().display()
    );
    let sight = Tab::open(page("", &js)).says("reads:");
    assert!(sight.problems.contains(&"reads: rejected,rejected,rejected,rejected".into()));
    assert!(!sight.problems.contains(&"leaked".into()));
}
