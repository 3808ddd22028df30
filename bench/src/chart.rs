//! A chart of each kernel's ratio to LLVM, as SVG: a panel for each target, and a bar for each kernel.

const WIDTH: f64 = 760.0;
const MARGIN: f64 = 44.0;
/// The scale is logarithmic, so that half and double are as far from LLVM's line.
const DOUBLING_HEIGHT: f64 = 30.0;
const GRID: [f64; 8] = [0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0];

pub struct Panel {
    pub title: String,
    pub ratios: Vec<(String, f64)>,
}

pub fn draw(panels: &[Panel]) -> String {
    let mut lines = Vec::new();
    let height = (panels.iter()).fold(0.0, |top, panel| draw_panel(&mut lines, panel, top));
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height:.0}" font-family="sans-serif" font-size="11">
<rect width="100%" height="100%" fill="white"/>
{}
</svg>
"#,
        lines.join("\n")
    )
}

/// Returns where the next panel may start.
fn draw_panel(lines: &mut Vec<String>, panel: &Panel, top: f64) -> f64 {
    let lowest = panel.ratios.iter().fold(0.5, |low, bar| bar.1.min(low));
    let highest = panel.ratios.iter().fold(1.0, |high, bar| bar.1.max(high));
    let level = |ratio: f64| top + 35.0 + DOUBLING_HEIGHT * (highest / ratio).log2();
    lines.push(format!(
        r#"<text x="{MARGIN}" y="{}" font-weight="bold">{}</text>"#,
        top + 22.0,
        panel.title
    ));
    for ratio in GRID
        .into_iter()
        .filter(|ratio| (lowest..=highest).contains(ratio))
    {
        let (y, colour) = (level(ratio), if ratio == 1.0 { "black" } else { "#ddd" });
        lines.push(format!(
            r#"<path d="M{MARGIN} {y:.1}H{WIDTH}" stroke="{colour}"/><text x="6" y="{:.1}">{ratio}x</text>"#,
            y + 4.0
        ));
    }
    let mut sorted = Vec::from_iter(&panel.ratios);
    sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
    let step = (WIDTH - MARGIN) / sorted.len() as f64;
    for (index, (name, ratio)) in (0..).zip(sorted) {
        let x = MARGIN + step * (f64::from(index) + 0.5);
        let colour = if *ratio > 1.0 { "#d9730d" } else { "#2b6cb0" };
        let name = name.replace('&', "&amp;").replace('<', "&lt;");
        lines.push(format!(
            r#"<path d="M{x:.1} {:.1}V{:.1}" stroke="{colour}" stroke-width="{:.1}"><title>{name}: {ratio:.2}x</title></path>"#,
            level(1.0),
            level(*ratio),
            0.8 * step
        ));
    }
    level(lowest) + 10.0
}
