//! Generates random valid shaders. Each use of a uniform is annotated, so that tests can check which were rewritten.

use crate::support::create_pair;
use fastrand::Rng;
use std::io;
use throng_glsl::{Essl, Form, Includes, Options, Pair, Role, Source, Stage};

/// The uniforms that can be batched. `Lights` is a `vec4[3]`, `Paint` is a struct, and the others are `vec4`.
pub const UNIFORM_NAMES: [&str; 5] = ["Tint", "Glow", "Wear", "Lights", "Paint"];
const MATRIX_NAMES: [&str; 6] = [
    "kzWorldMatrix",
    "kzCameraWorldMatrix",
    "kzProjectionCameraWorldMatrix",
    "kzNormalMatrix",
    "kzCameraNormalMatrix",
    "model",
];

/// The comment that follows every use of one of the [`UNIFORM_NAMES`].
pub const USE_COMMENT: &str = "/*use*/";

/// A generated pair, and the resolver of the files that it includes.
pub struct GeneratedShaders {
    pub pair: Pair,
    vertex_include: String,
    fragment_include: String,
}

impl Includes for GeneratedShaders {
    fn resolve(&self, _: &str, path: &str) -> io::Result<Source> {
        let text = if path == "fragment.glsl" { &self.fragment_include } else { &self.vertex_include };
        Ok(Source::new(path, text.as_str()))
    }
}

pub fn generate_options(rng: &mut Rng) -> Options {
    Options {
        form: if rng.bool() { Form::Ubo } else { Form::Uniforms },
        count: rng.u32(1..12),
        essl: if rng.bool() { Essl::V300 } else { Essl::V310 },
        vars: UNIFORM_NAMES.into_iter().filter(|_| rng.bool()).map(String::from).collect(),
        roles: vec![("model".into(), Role::World)],
        defines: Vec::new(),
    }
}

pub fn generate_shaders(rng: &mut Rng) -> GeneratedShaders {
    let headers = ["", "#version 100\n", "// License\n#version 100\n", "#version 300 es\n", "#version 310 es\n"];
    let header = headers[rng.usize(..headers.len())];
    let is_essl_100 = !header.ends_with("es\n");

    let [vertex, fragment] = Stage::BOTH.map(|stage| {
        let mut generator = StageGenerator { rng, is_essl_100, stage, shadowed_names: Vec::new(), local_count: 0 };
        generator.generate_stage(header)
    });
    GeneratedShaders {
        pair: create_pair(vertex.root_text, fragment.root_text),
        vertex_include: vertex.included_text,
        fragment_include: fragment.included_text,
    }
}

/// The two files of one generated stage.
struct GeneratedStage {
    root_text: String,
    included_text: String,
}

/// Generates the random source of one stage.
struct StageGenerator<'a> {
    rng: &'a mut Rng,
    is_essl_100: bool,
    stage: Stage,
    /// The uniforms that locals currently shadow.
    shadowed_names: Vec<&'static str>,
    local_count: usize,
}

impl StageGenerator<'_> {
    fn choose_text(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    /// Returns random whitespace or a comment that contains the name of a uniform.
    fn generate_separator(&mut self) -> &'static str {
        self.choose_text(&["\n", "\n", "\n\t", "\n\n    ", " ", "", "  \n", " // Tint 色\n", " /* Glow\n */ "])
    }

    fn generate_stage(&mut self, header: &str) -> GeneratedStage {
        let mut parts = self.generate_declarations();
        parts.extend(self.generate_functions());
        for part in &mut parts {
            *part += self.generate_separator();
        }

        // A random range of the parts, which may be empty, moves to the included file.
        let start = self.rng.usize(..parts.len());
        let end = if self.rng.bool() { start } else { self.rng.usize(start..=parts.len()) };
        let directive = format!("\n#include \"{}.glsl\"\n", self.stage);
        let included_text = parts.splice(start..end, (start < end).then_some(directive)).collect();

        let code = format!("precision highp float;{}{}", self.generate_separator(), parts.concat());
        let byte_order_mark = self.choose_text(&["", "", "\u{feff}"]);
        let line_ending = self.choose_text(&["\n", "\n", "\r\n"]);
        let root_text = format!("{byte_order_mark}{header}{code}").replace('\n', line_ending);
        GeneratedStage { root_text, included_text }
    }

    /// Returns the stage's inputs and outputs, followed by its uniforms and macros in random order.
    fn generate_declarations(&mut self) -> Vec<String> {
        let mut parts = vec![
            self.choose_text(&[
                "uniform vec4 Tint, Glow, Wear;",
                "uniform vec4 Wear , /* , */ Tint;\nuniform highp vec4\nGlow;",
            ])
            .to_string(),
            self.choose_text(&[
                "uniform vec4 Lights[3];",
                "\n#ifdef A\nuniform vec4 Lights[3];\n#else\nuniform vec4 Lights [ 3 ];\n#endif\n",
            ])
            .into(),
            "struct Coat { vec4 Tint; }; uniform Coat Paint;".into(),
            format!("uniform mat4 {};", MATRIX_NAMES.join(", ")),
            self.choose_text(&[
                "uniform mat4 kzCameraMatrix;",
                "\n#if 1\nuniform highp mat4 kzCameraMatrix;\n#endif\n",
            ])
            .into(),
            "uniform sampler2D Map; uniform samplerCube Sky;".into(),
            format!("\n#define GLOW (Glow{USE_COMMENT} * 2.0)\n#define HALF(Wear) (Wear * 0.5)\n"),
        ];
        self.rng.shuffle(&mut parts);

        let interface = match (self.is_essl_100, self.stage) {
            (true, Stage::Vertex) => "varying vec4 v; attribute vec4 p;",
            (true, Stage::Fragment) => "varying vec4 v; vec4 sample;",
            (false, Stage::Vertex) => "out vec4 v; in vec4 p;",
            (false, Stage::Fragment) => "in vec4 v; out vec4 color;",
        };
        parts.insert(0, interface.into());
        parts
    }

    /// Returns a function whose parameter shadows a uniform, and `main`.
    fn generate_functions(&mut self) -> [String; 2] {
        self.shadowed_names.push("Wear");
        let helper = format!(
            "vec4 helper(in vec4 Wear){}{{ return {}; }}",
            self.generate_separator(),
            self.generate_expression(2)
        );
        self.shadowed_names.clear();

        let output = match self.stage {
            Stage::Vertex => "v = helper(sum); gl_Position = kzProjectionCameraWorldMatrix * p;",
            Stage::Fragment if self.is_essl_100 => "sample = v; gl_FragColor = helper(sum) + sample;",
            Stage::Fragment => "color = helper(sum) + v;",
        };
        let body = self.generate_statements(3);
        let main = format!(
            "void main(){}{{{}vec4 sum = vec4(0.0);{body}{output}{}}}",
            self.generate_separator(),
            self.generate_separator(),
            self.generate_separator()
        );
        [helper, main]
    }

    /// Returns one to three statements that are nested at most `depth` levels deep.
    fn generate_statements(&mut self, depth: u32) -> String {
        (0..self.rng.u32(1..4)).map(|_| self.generate_statement(depth) + self.generate_separator()).collect()
    }

    fn generate_statement(&mut self, depth: u32) -> String {
        match self.rng.u32(..if depth == 0 { 2 } else { 6 }) {
            0 => format!("sum += {};", self.generate_expression(2)),
            1 => {
                self.local_count += 1;
                let value = self.generate_expression(2);
                format!("vec4 local{} = {value};", self.local_count)
            }
            2 => format!(
                "if (sum.x > 0.0) {{{}}} else sum = {};",
                self.generate_statements(depth - 1),
                self.generate_expression(1)
            ),
            3 => format!(
                "\n#ifdef A\n{}\n#else\n{}\n#endif\n",
                self.generate_statements(depth - 1),
                self.generate_statements(depth - 1)
            ),
            kind => {
                // The remaining kinds declare a local that shadows a uniform, in a block or in a loop.
                let name = self.choose_text(&["Tint", "Wear"]);
                let value = self.generate_expression(1);
                self.shadowed_names.push(name);
                let text = match kind {
                    4 => format!("{{ vec4 other, {name} = {value}; {} }}", self.generate_statements(depth - 1)),
                    _ => format!(
                        "for (vec4 {name} = {value}; {name}.x < 1.0; {name}.x++) sum += {};",
                        self.generate_expression(1)
                    ),
                };
                self.shadowed_names.pop();
                text
            }
        }
    }

    fn generate_expression(&mut self, depth: u32) -> String {
        match self.rng.u32(..if depth == 0 { 5 } else { 9 }) {
            0 | 1 => {
                let name = self.choose_text(&UNIFORM_NAMES[..3]);
                format!("{name}{}", if self.shadowed_names.contains(&name) { "" } else { USE_COMMENT })
            }
            2 => format!("Lights{USE_COMMENT}[{}]", self.choose_text(&["0", " 1 ", "1 + 1", "(2)"])),
            3 => format!("Paint{USE_COMMENT}.Tint"),
            4 => self.choose_text(&["GLOW", "vec4(1e-3+2.0)"]).into(),
            5 => format!("{} + HALF({})", self.generate_expression(depth - 1), self.generate_expression(depth - 1)),
            6 => {
                let lookups = if self.is_essl_100 {
                    ["texture2D(Map, vec2", "textureCube(Sky, vec3"]
                } else {
                    ["texture(Map, vec2", "texture(Sky, vec3"]
                };
                format!("{}({}))", self.choose_text(&lookups), self.generate_expression(depth - 1))
            }
            _ => {
                // In each template, `#` is a matrix and `@` is a vector expression.
                let templates =
                    ["# * (@)", "(@) * #", "(#) * (@)", "#[1] * @", "kzCameraMatrix * # * (@)", "mat4(mat3(#)) * (@)"];
                self.choose_text(&templates)
                    .replace('#', self.choose_text(&MATRIX_NAMES))
                    .replace('@', &self.generate_expression(depth - 1))
            }
        }
    }
}
