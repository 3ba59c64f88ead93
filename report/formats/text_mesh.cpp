#include "report/engine/words.hpp"
#include "report/formats/text.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t heat_cell_width = 3;
constexpr std::size_t most_hosts_shown = 8;

using ShownRanks = std::vector<const RankSummary*>;

std::string rank_label(const RankSummary& rank) {
  return fmt::format("{:>4} {}", rank.rank, printable(rank.host.value_or("")));
}

void write_mesh_heading(Page& page, const MeshSummary& mesh) {
  using enum Launcher;
  const char* launcher = mesh.launcher == slurm        ? " under Slurm"
                         : mesh.launcher == open_mpi   ? " under Open MPI"
                         : mesh.launcher == torchrun   ? " under torchrun"
                         : mesh.launcher == kubernetes ? " under Kubernetes"
                                                       : "";
  auto heading =
      fmt::format("{}{}, {}", counted(mesh.ranks.size(), "rank"), launcher,
                  counted(mesh.rounds - std::min(mesh.rounds, mesh.retest_rounds), "round"));
  if (mesh.retest_rounds > 0) {
    heading += " and " + counted(mesh.retest_rounds, "retest round");
  }
  if (mesh.median_gbit_per_s && mesh.median_latency_us) {
    heading += fmt::format("; median {}, {}", gbit_text(*mesh.median_gbit_per_s),
                           microseconds_text(*mesh.median_latency_us));
  }
  page.wrap(heading, 0, Ink::bold);
  page.blank();
}

void write_heat_cell(Page& page, const PairSummary* pair) {
  if (pair == nullptr) {
    page.put("  -", Ink::faint);
  } else if (!pair->errors.empty()) {
    page.put("  X", Ink::red);
  } else {
    const double share = pair->share_of_usual.value_or(1);
    const bool fine = pair->status == CheckStatus::ok;
    page.put(fmt::format(
                 " {}{}", fine ? " " : "!",
                 share >= 0.9 ? "." : std::to_string(static_cast<int>(std::max(share, 0.0) * 10))),
             fine ? Ink::green : Ink::yellow);
  }
}

// Each cell shows the worst rail in that pair's latest test.
void write_heat_map(Page& page, const MeshSummary& mesh, const ShownRanks& ranks,
                    std::size_t margin) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, const PairSummary*> latest;
  for (const auto& pair : mesh.pairs) {
    latest[{pair.from, pair.to}] = latest[{pair.to, pair.from}] = &pair;
  }
  page.pad_to(margin);
  for (const RankSummary* column : ranks) {
    page.put(fmt::format("{:>3}", column->rank % 100), Ink::faint);
  }
  page.end_line();
  for (const RankSummary* row : ranks) {
    page.put(rank_label(*row), row->bad ? Ink::red : Ink::plain).pad_to(margin);
    for (const RankSummary* column : ranks) {
      if (row == column) {
        page.put("   ");
      } else {
        write_heat_cell(page, latest[{row->rank, column->rank}]);
      }
    }
    page.end_line();
  }
  page.put("  ").wrap(". normal, 5 = 50% of median bandwidth, ! outlier, X failed, - not tested", 2,
                      Ink::faint);
  page.blank();
}

void write_worst_hosts(Page& page, ShownRanks ranks) {
  std::ranges::stable_sort(ranks, {}, [](const RankSummary* it) {
    return std::pair(!it->bad, it->share_of_usual.value_or(0));
  });
  ranks.resize(std::min(ranks.size(), most_hosts_shown));
  std::vector<Strings> rows{
      {"rank", "worst hosts", "bandwidth", "of median", "latency", "finding"}};
  for (const RankSummary* rank : ranks) {
    rows.push_back(
        {std::to_string(rank->rank), rank->host.value_or("?"),
         rank->gbit_per_s ? gbit_text(*rank->gbit_per_s) : "-",
         rank->share_of_usual ? fmt::format("{:.0f}%", 100 * *rank->share_of_usual) : "-",
         rank->latency_us ? microseconds_text(*rank->latency_us) : "-",
         rank->bad ? rank->findings.at(0) : "-"});
  }
  page.table(rows);
}

}  // namespace

void write_mesh(Page& page, const Report& report) {
  const MeshSummary& mesh = report.mesh.value();
  write_mesh_heading(page, mesh);
  ShownRanks ranks;
  std::size_t margin = 0;
  for (const auto& rank : mesh.ranks) {
    if (rank.tests > 0 || rank.bad) {
      ranks.push_back(&rank);
      margin = std::max(margin, rank_label(rank).size());
    }
  }
  if (mesh.pairs.empty()) {
    return;
  }
  if (margin + heat_cell_width * ranks.size() <= page.width()) {
    write_heat_map(page, mesh, ranks, margin);
  } else {
    write_worst_hosts(page, std::move(ranks));
  }
}

}  // namespace rdmadoctor
